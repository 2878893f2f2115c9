# Every setting, with its default. The papers' study is laid over this file, and any other study over that.

data_seed: 42                  # for `split` and `max_train`, `max_val`, `max_test`

augment:
  translator: local            # local, google (sends passages to Google), or module:Class
  model: facebook/m2m100_418M  # an M2M100 or T5 model: a Hub name or a folder
  language: en                 # of the passages
  pivots: [es, de, fr, da, zh, ja, id, ar, ro, nl]
  repeats: 10
  top_k: 10                    # after the first repeat, the way out is sampled among this many tokens
  seed: 42
  candidates: 5                # relabelling: words tried at each end of the answer
  min_similarity: 0.5          # relabelling: keep the answer's sentence as written if its best label scores less
  google: {url: "https://translate.google.com", pause: 1.0}  # seconds between requests

revisions: {}                  # Hub name: commit, to pin a model

# These change how the work is done, and no result.
checkpoint_minutes: 10
gpus_per_job: auto             # 0 or 1; auto: 1 under the Slurm profile or where there is a GPU
workers: 1                     # processes, one a GPU, that train one model
nodes: 1                       # under Slurm: the machines that those are spread over

# What an experiment has unless it, or one that it extends, says otherwise.
defaults:
  architecture: transformer    # or bidaf
  encoder: distilbert/distilbert-base-uncased
  head: linear                 # pointer, dynamic_decoder, chunk_ranker, chunk_ranker_softmax, or module:Class
  fresh_head: false            # drop the encoder's own answer layer
  vectors: null                # bidaf: GloVe-format word vectors; null learns them
  windows: {length: 384, overlap: 128, question_length: 64}
  adversary: null              # {weight: lambda}

  start_from: null             # continue from this experiment's weights
  experts: []                  # mix these experiments with a learned gate
  train_experts: top           # top: last block and answer layer; all
  ensemble: []                 # average these experiments' scores
  soup: []                     # average these experiments' weights

  # These take names of sets, or of their groups.
  train_on: [in_domain]
  train_on_val: []             # their validation questions are trained on too
  paraphrase: []               # what is trained on is also backtranslated
  without: []                  # left out of the three above
  score_on: [out_of_domain]
  repeat_originals: false      # a control: each paraphrase is replaced by its original
  balance_domains: false       # draw equally many windows from each set
  keep_empty_windows: 1.0      # share of windows kept that miss an answerable question's answer
  max_empty_windows: null      # and at most this many of them for each other window
  mismatched: 0.0              # where no question is unanswerable: share also asked of a wrong passage, to keep null
  train_limits: null           # {context, question, answer}: skip examples with more tokens

  epochs: 3
  min_steps: 0                 # a very small set gets more epochs, to reach this
  max_steps: null
  batch_size: 16
  tokens_per_pass: null        # a larger batch is run in parts, its gradients added up; null: what suits the device
  optimizer: adamw             # or adadelta
  learning_rate: 3.0e-5
  head_learning_rate: null     # for the head or gate; null: as the rest
  epsilon: 1.0e-6
  weight_decay: 0.0
  schedule: constant           # or linear: decay to zero
  warmup: 0.0                  # share of the steps
  clip: null                   # largest gradient norm
  ema: null                    # decay of an average of the weights, which is what gets evaluated
  checkpoint: best             # by validation F1; or last, which validates nothing
  evaluate_every: 2000         # steps; also at each epoch's end
  cross_validation: null       # {folds, checks}: choose the number of steps on the training questions
  precision: auto              # bf16 where the hardware has it, else fp32
  seed: 42                     # or seeds: [1, 2, 3]

  allow_null: null             # null: if it was trained on unanswerable questions, here or before
  decoder:
    method: best               # consensus, course, expected_f1
    rule: published            # the studies'; or practical, for your own data; see docs/methods.md
    max_answer_tokens: null    # null: the rule's own limit
    threshold: 0.0             # for answering null; or tune
    temperature: 1.0           # or fit
