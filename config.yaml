# The papers' two studies at full scale, laid over the defaults in src/qa/config/defaults.yaml.
# Any other study is laid over this one: its `data` replaces this one's whole; elsewhere lists replace and mappings merge.

data:
  in_domain:
    - name: squad
      train:
        url: https://s3.us-east-2.amazonaws.com/mrqa/release/v2/train/SQuAD.jsonl.gz
        sha256: b094703b9c6f740cc2dfd70b3201b833553fcec0c8a522f22c2c6ff82ce2cc78
      val:
        url: https://s3.us-east-2.amazonaws.com/mrqa/release/v2/dev/SQuAD.jsonl.gz
        sha256: 5afa4b088adf297fc29374ddf2d44d974b8837380e2554e62edf258fee5c32ee
      max_train: 50000
    - name: newsqa
      train:
        url: https://s3.us-east-2.amazonaws.com/mrqa/release/v2/train/NewsQA.jsonl.gz
        sha256: f1ccbf2d259ce1094aacde21a53592894248e5778814205dac94f0b086dbe968
      val:
        url: https://s3.us-east-2.amazonaws.com/mrqa/release/v2/dev/NewsQA.jsonl.gz
        sha256: 66bfb10cab2029bbc7d1afaece20c35fac341b1c179d15b70fde22a207f096ae
      max_train: 50000
    - name: nat_questions
      train:
        url: https://s3.us-east-2.amazonaws.com/mrqa/release/v2/train/NaturalQuestionsShort.jsonl.gz
        sha256: 6cdac324664b94b60be3203a077bf361d0bfa68a17af9b71def1186a6958a68c
      val:
        url: https://s3.us-east-2.amazonaws.com/mrqa/release/v2/dev/NaturalQuestionsShort.jsonl.gz
        sha256: 2ba8b2181b520f81b49d62c0e4a23819f33d5dec0e8cf4a623edcda0feb73530
      max_train: 50000
  out_of_domain:
    - name: duorc
      file:
        url: https://s3.us-east-2.amazonaws.com/mrqa/release/v2/dev/DuoRC.ParaphraseRC.jsonl.gz
        sha256: aeb8b9a31044be2ba3d62a456d61b2d447ff76dabe6fa77260b6efed0fb4c010
      split: {train: 127, val: 126}
    - name: race
      file:
        url: https://s3.us-east-2.amazonaws.com/mrqa/release/v2/dev/RACE.jsonl.gz
        sha256: c620ca043c78504ea02d1cef494207c6c76a5e5dedd7976f5fed5eb9724864b8
      split: {train: 127, val: 128}
    - name: relation_extraction
      file:
        url: https://s3.us-east-2.amazonaws.com/mrqa/release/v2/dev/RelationExtraction.jsonl.gz
        sha256: 845668398356208246605fa1f363de63b45848c946d56514edcc8d00d12530ea
      split: {train: 127, val: 128}
  squad2:
    - name: squad2
      train:
        url: https://rajpurkar.github.io/SQuAD-explorer/dataset/train-v2.0.json
        sha256: 68dcfbb971bd3e96d5b46c7177b16c1a4e7d4bdef19fb204502738552dede002
      file:
        url: https://rajpurkar.github.io/SQuAD-explorer/dataset/dev-v2.0.json
        sha256: 80a5225e94905956a6446d296ca1093975c4d3b3260f1d6c8f68bc2ab77182d8
      split:
        val: [1973_oil_crisis, Computational_complexity_theory, European_Union_law, Force,
              French_and_Indian_War, Harvard_University, Huguenot, Immune_system, Imperialism, Islamism,
              Normans, Packet_switching, Scottish_Parliament, Steam_engine, Warsaw, Yuan_dynasty]

experiments:
  # The robustness study. {set} stands for each in-domain set.
  baseline: {}
  "expert_{set}": {extends: baseline, train_on: ["{set}"]}
  moe: {extends: baseline, experts: ["expert_{set}"]}
  moe_full: {extends: moe, train_experts: all}
  expected_f1: {extends: baseline, decoder: {method: expected_f1}}
  expected_f1_calibrated: {extends: expected_f1, decoder: {temperature: fit}}
  dat: {extends: baseline, adversary: {weight: 0.005}}
  dat_lambda_0.01: {extends: dat, adversary: {weight: 0.01}}
  dat_lambda_5: {extends: dat, adversary: {weight: 5}}
  originals: {extends: baseline, train_on: [in_domain, out_of_domain]}
  aug: {extends: originals, paraphrase: [out_of_domain]}
  originals_repeated: {extends: aug, repeat_originals: true}
  dat_aug: {extends: aug, adversary: {weight: 0.001}}
  dat_aug_lambda_0.01: {extends: dat_aug, adversary: {weight: 0.01}}
  dat_aug_without_re: {extends: dat_aug, without: [relation_extraction]}
  dat_aug_with_val: {extends: dat_aug, train_on_val: [out_of_domain]}

  # Beyond the study.
  few_shot:
    extends: baseline
    start_from: baseline
    train_on: [out_of_domain]
    epochs: 3
    cross_validation: {folds: 4, checks: 6}
  few_shot_aug: {extends: few_shot, paraphrase: [out_of_domain], epochs: 1}
  untuned:                     # what to hold `best` against: its start, under its decoder
    extends: baseline
    decoder: &practical {method: consensus, rule: practical}
  best:                        # for a hundred or so questions per target set
    extends: baseline
    start_from: baseline
    train_on: [out_of_domain]
    max_empty_windows: 0.5
    mismatched: 0.25
    epochs: 3
    min_steps: 24
    batch_size: 8
    learning_rate: 5.0e-5
    schedule: linear
    warmup: 0.1
    checkpoint: last
    decoder: *practical
  balanced: {extends: originals, balance_domains: true}
  ensemble: {extends: baseline, ensemble: [baseline, aug, dat, dat_aug]}
  soup: {extends: baseline, soup: [baseline, aug, dat, dat_aug]}

  # The answer-heads study.
  bert:
    encoder: google-bert/bert-base-uncased
    train_on: [squad2]
    score_on: [squad2]
    epochs: 2
    batch_size: 36
    weight_decay: 0.01
    schedule: linear
    warmup: 0.1
    clip: 1.0
  bert_tuned_threshold: {extends: bert, decoder: {threshold: tune}}
  pointer: {extends: bert, head: pointer, head_learning_rate: 1.0e-3}
  dynamic_decoder: {extends: bert, head: dynamic_decoder, head_learning_rate: 3.0e-4}
  chunk_ranker: {extends: bert, head: chunk_ranker}
  chunk_ranker_softmax: {extends: bert, head: chunk_ranker_softmax, head_learning_rate: 1.0e-2}
  bert_paper: {extends: bert, batch_size: 96}
  pointer_paper: {extends: pointer, batch_size: 42}
  chunk_ranker_paper: {extends: chunk_ranker, batch_size: 56, epochs: 1}
  bidaf:
    architecture: bidaf
    vectors:
      url: https://nlp.stanford.edu/data/glove.840B.300d.zip
      sha256: c06db255e65095393609f19a4cfca20bf3a71e20cc53e892aafa490347e3849f
    windows: {length: null, overlap: 0, question_length: 100}
    train_on: [squad2]
    score_on: [squad2]
    train_limits: {context: 400, question: 50, answer: 30}
    epochs: 30
    batch_size: 64
    optimizer: adadelta
    learning_rate: 0.5
    clip: 5.0
    ema: 0.999
    evaluate_every: 782        # 50,000 examples
    seed: 224
    decoder: {max_answer_tokens: 15}

# `snakemake NAME` scores these on every split that the study has.
targets:
  robustness: [baseline, "expert_{set}", moe, moe_full, expected_f1, expected_f1_calibrated,
               dat, dat_lambda_0.01, dat_lambda_5, originals, originals_repeated, aug,
               dat_aug, dat_aug_lambda_0.01, dat_aug_without_re, dat_aug_with_val]
  heads: [bidaf, bert, bert_tuned_threshold, pointer, dynamic_decoder, chunk_ranker, chunk_ranker_softmax,
          bert_paper, pointer_paper, chunk_ranker_paper]

# What results/report.html compares. The first is what the others are measured against.
report:
  experiments: [baseline, aug, dat, dat_aug]
  splits: [val, test]
