# Names for whole studies: one rule per entry of the config's `targets`.

for target, experiments in study.targets.items():

    rule:
        name:
            target
        input:
            results_of(experiments),
        localrule: True


rule papers:
    """Both studies."""
    input:
        results_of(study.targets["robustness"] + study.targets["heads"]),
    localrule: True
