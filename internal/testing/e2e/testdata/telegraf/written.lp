cpu,cpu=cpu0,host=edge7,topic=plant/gw1/lines usage_user=12.5,usage_idle=87 1767225600000000000
system,host=edge7,topic=plant/gw1/lines load1=0.25,n_cpus=4i 1767225600000000000
system,host=edge7,topic=plant/gw1/lines uptime=86400i 1767225600000000000
system,host=edge7,topic=plant/gw1/lines uptime_format="1 day,  0:00" 1767225600000000000
net,host=gw,interface=eth0,topic=plant/gw2/lines bytes_recv=9007199254740993i,up=true,version="1.10" 1767225601000000001
net,host=gw,interface=eth0,topic=plant/gw2/lines bytes_recv=9223372036854775807i,up=false,version="unknown" 1767225602000000000
cold\ room,aisle=a\=1,host=gw,topic=plant/gw2/lines,zone=north\,east door\ open=true,note="said \"shut\" at C:\\gate",up=-0.0045 1767225603000000000
cold\ room,aisle=a\=1,host=gw,topic=plant/gw2/lines,zone=north\,east note="",series=2i 1767225604000000000
cpu,cpu=cpu0,host=edge7,topic=plant/gw1/lines usage_user=13 1767225600000000000
machines,device=press1,host=gw state="RUN",parts=120i,guard=true,oil=41.5 1767225600000000000
machines,device=press1,host=gw state="NO PARTS",parts=131i,guard=false,oil=42 1767225660000000000
machines,device=press2,host=gw state="Störung",parts=0i,guard=true,oil=20 1767225660000000000
