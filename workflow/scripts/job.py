"""Every rule runs this: job.py JOB.json THREADS GPUS"""

import sys

from qa.pipeline.job import main

main(*sys.argv[1:])
