# For any scheduler. The submit command gets the job script as its last argument, and prints the job's id:
#   snakemake TARGET --profile workflow/profiles/cluster --cluster-generic-submit-cmd \
#     "qsub -l select=1:ncpus={threads}:mem={resources.mem_mb}mb:ngpus={resources.gpu} -l walltime={resources.runtime}:00"
# Without --cluster-generic-status-cmd, Snakemake waits for ever on a job that the scheduler kills outright.
executor: cluster-generic
jobs: 50
# Translations are many and short, and would otherwise take every GPU that is free.
resources: [translate_jobs=4]
# Each retry doubles the job's time and memory, and resumes from its checkpoint.
retries: 2
rerun-incomplete: true
keep-going: true
latency-wait: 60
local-cores: 2
