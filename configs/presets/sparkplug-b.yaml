# Sparkplug B edge nodes and devices
topic: "spBv1.0/#"  # a narrower one must still include the births
format: sparkplug
dedup: {unchanged: true}
