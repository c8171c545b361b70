# Homie convention, versions 3 to 5
topic: "homie/{device}/{field...}"
format: value
exclude: ["#/$*/#", "#/set"]
also:
  - {topic: "homie/5/{device}/{field...}", format: value}
