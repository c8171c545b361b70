# release.sh runs nfpm on this in an unpacked archive, beside the directory `extra`.
name: weir
arch: ${PACKAGE_ARCH}
version: ${PACKAGE_VERSION}
version_schema: none
section: net
priority: optional
maintainer: ${MAINTAINER}
license: Apache-2.0
description: |-
  per-device windows over MQTT sensor readings
  An agent for gateways. It subscribes to sensor topics, aggregates each
  device's readings in event-time windows, and forwards the results to InfluxDB
  and other receivers. It keeps its state through crashes and outages.
umask: 0o022
contents:
  - {src: weir, dst: /usr/bin/weir}
  - {src: weir.service, dst: /usr/lib/systemd/system/weir.service}
  - {dst: /etc/weir, type: dir}
  - {src: examples/weir.yaml, dst: /etc/weir/weir.yaml, type: config|noreplace, file_info: {mode: 0640, group: weir}}
  - {dst: /var/lib/weir, type: dir, file_info: {mode: 0700, owner: weir, group: weir}}
  - {src: ../extra/weir.1.gz, dst: /usr/share/man/man1/weir.1.gz}
  - {src: completions/weir.bash, dst: /usr/share/bash-completion/completions/weir}
  - {src: completions/weir.fish, dst: /usr/share/fish/vendor_completions.d/weir.fish}
  - {src: completions/weir.zsh, dst: /usr/share/zsh/vendor-completions/_weir, packager: deb}
  - {src: completions/weir.zsh, dst: /usr/share/zsh/site-functions/_weir, packager: rpm}
  - {dst: /usr/share/doc/weir, type: dir}
  - {src: "*.md", dst: /usr/share/doc/weir/}
  - {src: NOTICES, dst: /usr/share/doc/weir/NOTICES}
  - {src: docs, dst: /usr/share/doc/weir/docs, type: tree}
  - {src: examples, dst: /usr/share/doc/weir/examples, type: tree}
  - {src: LICENSE, dst: /usr/share/licenses/weir/LICENSE, packager: rpm}
  - {src: ../extra/deb/copyright, dst: /usr/share/doc/weir/copyright, packager: deb}
  - {src: ../extra/changelog.gz, dst: /usr/share/doc/weir/changelog.gz, packager: deb}
  - {src: ../extra/deb/lintian-overrides, dst: /usr/share/lintian/overrides/weir, packager: deb}
overrides:
  deb:
    depends: [init-system-helpers (>= 1.52)]
    recommends: [ca-certificates]
    suggests: [mosquitto]
    scripts: {preinstall: ../extra/adduser.sh, postinstall: ../extra/deb/postinst, preremove: ../extra/deb/prerm, postremove: ../extra/deb/postrm}
  rpm:
    depends: [/usr/sbin/useradd]
    recommends: [ca-certificates]
    scripts: {preinstall: ../extra/adduser.sh, postinstall: ../extra/rpm/post, preremove: ../extra/rpm/preun}
deb:
  predepends: [passwd]
rpm:
  buildhost: localhost
