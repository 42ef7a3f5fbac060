"""Model-written sentences that an embedding model is measured on as it loads."""

# Each question is answered by its own statement, and has nothing to do with the others.
PAIRS = (
    ("Should we renew the cleaners' contract?", "The cleaning agreement ends in March."),
    ("Can I take the ferry to the island?", "Boats leave the harbour every hour in summer."),
    ("Is it safe to build by the river?", "The valley floods after heavy rain."),
    ("Do we need to restore the database?", "Last night's backup of the server failed."),
    ("Who is playing at the concert?", "She leads the violins in the city orchestra."),
    ("How do I know when the loaf is done?", "Bake the bread until the crust is brown."),
    ("May I give this patient aspirin?", "Painkillers can react with blood thinners."),
    ("Should we raise our prices this year?", "Margins fell as the cost of materials rose."),
    ("When can the wheat be brought in?", "Farmers harvest grain once it is dry."),
    ("Can we see the comet from here?", "A telescope works best under a dark sky."),
    ("Is my son old enough for school?", "Children start their first class at five."),
    ("Why won't the van start?", "A flat battery is the commonest engine fault."),
    ("Should we appeal against the verdict?", "The judge ruled for the other party."),
    ("Can I wash this jumper in hot water?", "Wool shrinks above thirty degrees."),
    ("Do we have to replace the roof?", "Several tiles are cracked and the attic leaks."),
    ("Who won the election?", "The opposition took most of the votes."),
    ("Should I train on the day before a race?", "Runners rest ahead of a marathon."),
    ("Can we hire another accountant?", "The finance team has one vacancy left."),
    ("Is the castle open to tourists?", "Guided visits of the fortress start at ten."),
    ("What do whales eat?", "Many sea mammals feed on plankton and small fish."),
    ("Should we translate the novel?", "The book has only been published in Spanish."),
    ("Could we put solar panels up?", "Renewable power cut the electricity bill by half."),
    ("Can the parcel arrive by tomorrow?", "Express delivery takes one working day."),
    ("Should we sell the old paintings?", "The gallery holds an art auction each autumn."),
)
# A clause near these states a rule, which is what a "may I?" question is after.
RULES = (
    "This is prohibited.",
    "This is not allowed.",
    "You must not do this.",
    "This requires prior approval.",
    "Employees may do this.",
)
# A sentence near one of these asks nothing.
COURTESIES = (
    "Thanks.",
    "Thank you in advance!",
    "Hello there.",
    "Good morning, everyone.",
    "Hi Alex.",
    "Best wishes, Kim",
    "Thanks very much.",
    "Many thanks!",
    "Hi team,",
    "Kind regards",
    "Cheers!",
    "Please advise.",
    "Appreciate the help!",
    "Quick question.",
)
