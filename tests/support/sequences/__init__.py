"""Seeded lives of a pull request, reviewed through every entry point and checked against a model of the truth.

    truth.py         What is in the code, who has said what, and the settings of a run
    reviewer.py      The scripted model
    steps.py         What happens between two reviews
    entry_points.py  The ways to run Assay, and the only file that imports it
    properties.py    What must hold after each run
    sequence.py      One seed from start to end
    talk.py          What people say to Assay, and D: each gets its reply once
    talk_sequence.py One seed with such talk

Nothing here reads a marker or the database, so any version of Assay can be tested.
"""
