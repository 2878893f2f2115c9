data:
  out_of_domain: [{name: own, train: train.json, val: val.json}]
defaults:
  encoder: encoder
  train_on: [own]
  windows: {length: 32, overlap: 4, question_length: 8}
  learning_rate: 1.0e-2
  precision: fp32
experiments:
  pointer: {extends: baseline, head: pointer}
  mixed: {extends: baseline, experts: [baseline, pointer]}
