"""Checks: each judges an expectation's residuals. A new one is a file here, and a line below."""

# Each is imported only when a baseline has it.
OF_METHODS = {
    "t2": "engine.control.checks.hotelling:Hotelling",
    "steady": "engine.control.checks.steady:Steady",
    "sudden": "engine.control.checks.sudden:Sudden",
    "smoothed": "engine.control.checks.smoothed:Smoothed",
    "own": "engine.control.checks.own:Own",
    "following": "engine.control.checks.following:Following",
    "component_t2": "engine.control.checks.principal:ComponentT2",
    "spe": "engine.control.checks.principal:Spe",
    "link": "engine.control.checks.link:Link",
}
# Those that a user switches on, with `checks=`.
OPTIONAL = {
    "mewma": "engine.control.checks.mewma:Mewma",
    "mewmc": "engine.control.checks.mewmc:Mewmc",
    "mcusum": "engine.control.checks.mcusum:Mcusum",
}
# Those of station health, which `health=` switches on together; the most pressing first.
HEALTH = {
    "drift": "engine.control.checks.drift:Drift",
    "dropout": "engine.control.checks.dropout:Dropout",
    "flat": "engine.control.checks.flat:Flat",
}
# What is said of the plant as a whole, and blames no station.
CONDITIONS = "conditions"
OF_PLANT = {CONDITIONS: "engine.control.checks.conditions:Conditions"}
