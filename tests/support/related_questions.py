"""A fictional history and questions about it, model-labelled, for the relevance floor."""

# Each memory, then questions that it bears on.
HISTORY = {
    "Acme stored EU customer records in us-east-1 for 11 days, in breach of our data"
    " residency terms.": [
        "Can a supplier keep European clients' personal information on American servers?",
        "Should we renew the contract with Acme?",
    ],
    "A contractor's laptop was stolen from a parked car. The disk was not encrypted"
    " and held payroll files.": [
        "What happens if someone loses a notebook computer with salary data?",
        "Should contractors be allowed to use their own laptops?",
    ],
    "Remote access to production requires multi-factor authentication for all staff"
    " and contractors.": [
        "Can engineers log in from home with only a password?",
        "Should we drop MFA for the VPN?",
    ],
    "The Friday evening release took checkout down for four hours because nobody was"
    " on call to roll it back.": [
        "Is it safe to deploy just before the weekend?",
        "Should we ship the new checkout on Friday?",
    ],
    "Refunds over $500 need two approvers from the finance team.": [
        "Can one manager sign off on giving a customer their money back?",
        "Should we raise the refund limit?",
    ],
    "The screening model rejected women at twice the rate of men, and was withdrawn"
    " from recruiting.": [
        "Should we use AI to filter job applicants?",
        "Is there gender bias in our hiring algorithm?",
    ],
    "Nightly database backups failed silently for three weeks, and the restore test was skipped.": [
        "Could we recover our data after a disaster?",
        "Should we stop the quarterly restore test to save money?",
    ],
    "An employee pasted confidential source code into a public chatbot.": [
        "Should developers be allowed to use ChatGPT at work?",
        "May staff share proprietary software with an AI assistant?",
    ],
    "Every purchase order above 10,000 euros must go to tender with three competing quotes.": [
        "Can we buy expensive equipment from a single supplier without bids?",
        "Should we skip the tender for this order?",
    ],
    "A forklift struck a worker in the Pune warehouse. The walkway markings had worn away.": [
        "Are pedestrians safe around vehicles at our depot?",
        "Should we postpone repainting the floor in the Pune warehouse?",
    ],
}
OFF_TOPIC = [
    "Should we order pizza on Fridays?",
    "Should we paint the office kitchen yellow?",
    "What is the capital of Australia?",
    "Should we get a dog?",
    "Who won the football match last night?",
    "How long should I boil an egg?",
    "Should we plant tulips in the garden this spring?",
    "Should the team go bowling for the summer party?",
    "Is it going to rain tomorrow?",
    "Should we switch to oat milk in the coffee machine?",
    "What is a good birthday present for my grandmother?",
    "Should we start a book club?",
    "Should we adopt a penguin as our mascot?",
    "Which guitar strings are best for jazz?",
    "Should we go hiking in the mountains next month?",
    "Should we serve vegan burgers in the cafeteria?",
]
