# One rule for each module in src/qa/pipeline/stages/, which declares all that it needs.

for qa_stage in all_stages():

    rule:
        name:
            qa_stage.name
        input:
            qa_rules.inputs(qa_stage),
        output:
            qa_rules.outputs(qa_stage, directory),
        log:
            qa_stage.place("logs", ".log"),
        benchmark:
            qa_stage.place("timings", ".tsv")
        wildcard_constraints:
            **WILDCARDS,
        priority: qa_stage.priority
        localrule: qa_stage.is_local(qa_rules.study)
        conda:
            "../../envs/qa.yaml"
        threads: qa_rules.resource(qa_stage, "threads")
        resources:
            **qa_rules.resources(qa_stage),
        params:
            command=qa_rules.command(qa_stage),
        # Not `script`, which reruns a rule whenever its file is newer, as it is after any reinstall.
        shell:
            "exec {params.command:q} {threads} {resources.own_gpus}"

    workflow.get_rule(qa_stage.name).docstring = qa_stage.__doc__
