# Names for whole studies: one rule per entry of the config's `targets`, and `papers` for both of theirs.

qa_targets = {"papers": qa_rules.study.targets["robustness"] + qa_rules.study.targets["heads"]} | qa_rules.study.targets

for qa_target, qa_experiments in qa_targets.items():

    rule:
        name:
            qa_target
        input:
            qa_rules.results(qa_experiments),
        localrule: True
