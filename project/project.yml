title: spacy_tbsa
description: >-
  Trains the span model, rebuilds the bundled weights and measures every published figure.
  A step whose inputs have not changed is skipped, and a stopped training run resumes.
  See docs/training.md.

vars:
  # A labelled set: "own" is the project's corpus and needs no download.
  dataset: own
  # A file in configs/.
  config: bilstm
  lang: en
  # What word2vec reads: "train" for the set's training texts, or "public" for all unlabelled text.
  text: train
  # The name or directory of a Hugging Face model to use in place of the config's own.
  transformer: ""
  # The base URL of the public data, or a directory (relative to the repository) laid out like it.
  data: https://raw.githubusercontent.com
  gpu: -1
  # Which runs to do, as patterns over recipe/dataset/seed, or which speed benchmarks.
  only: "*"
  # The number of benchmark runs at a time.
  processes: 1

directories: [assets, training, packages, results]

workflows:
  train: [convert, word2vec, fit, evaluate]
  all: [convert, word2vec, fit, evaluate, package]
  bundle: [distillation-data, reduce-encoders, cpu-default, cpu-fast, cpu-multilingual]
  bundle-with-teachers:
    - distillation-data
    - reduce-encoders
    - masked-language
    - teacher
    - teacher-adapted
    - multilingual-teacher
    - label
    - distil-default
    - distil-fast
    - distil-multilingual
  model-card: [score, tables]
  reproduce: [public-word2vec, experiments, training-cost, tables]
  search: [recipe-search, tables]
  speed: [cpu-speed, tables]
  peers: [peer-speed, tables]
  analysis: [routing, topics, report-speed, screenshot, tables]
  adapt: [adaptation, tables]

commands:
  - name: fetch
    help: Fetch and verify all the public data. Other steps fetch what they need themselves.
    script:
      - python -m scripts fetch "${vars.data}"
    deps: [data.sha256]

  - name: convert
    help: Convert the labelled set to DocBin files.
    script:
      - >-
        python -m scripts convert "${vars.data}" ${vars.dataset}
        ../corpus/built/${vars.dataset} --language ${vars.lang}
    deps: [data.sha256, ../corpus/sentences, ../corpus/behaviour]
    outputs: ["../corpus/built/${vars.dataset}"]

  - name: word2vec
    help: Train word vectors with gensim, leaving out dev and test sentences.
    script:
      - >-
        python -m scripts word2vec "${vars.data}" ${vars.dataset} ${vars.text}
        training/word2vec-${vars.text}.bin --language ${vars.lang}
    deps: ["../corpus/built/${vars.dataset}"]
    outputs: ["training/word2vec-${vars.text}.bin"]

  - name: fit
    help: Train the config on the set, and keep the weights that are best on dev.
    script:
      - >-
        python -m scripts fit configs/${vars.config}.cfg training/${vars.config}-${vars.dataset}
        --gpu-id ${vars.gpu} --transformer=${vars.transformer} --nlp.lang ${vars.lang}
        --paths.train ../corpus/built/${vars.dataset}/train.spacy
        --paths.dev ../corpus/built/${vars.dataset}/dev.spacy
        --paths.word2vec training/word2vec-${vars.text}.bin --paths.cache training/cache
    deps:
      - configs/${vars.config}.cfg
      - ../corpus/built/${vars.dataset}
      - training/word2vec-${vars.text}.bin
    outputs: ["training/${vars.config}-${vars.dataset}/model-best"]

  - name: evaluate
    help: Score the trained pipeline on the test split.
    script:
      - >-
        python -m spacy evaluate training/${vars.config}-${vars.dataset}/model-best
        ../corpus/built/${vars.dataset}/test.spacy --spans-key targets --gpu-id ${vars.gpu}
        --output training/${vars.config}-${vars.dataset}/test.json
    deps: ["training/${vars.config}-${vars.dataset}/model-best"]
    outputs: ["training/${vars.config}-${vars.dataset}/test.json"]

  - name: package
    help: Build an installable package of the trained pipeline.
    script:
      - >-
        python -m spacy package training/${vars.config}-${vars.dataset}/model-best packages
        --name tbsa_${vars.config}_${vars.dataset} --version 0.1.0 --build wheel --force
    deps: ["training/${vars.config}-${vars.dataset}/model-best"]
    outputs_no_cache: ["packages/${vars.lang}_tbsa_${vars.config}_${vars.dataset}-0.1.0"]

  - name: distillation-data
    help: Write the teachers' labelled data and the students' text.
    script:
      - python -m scripts distillation-data "${vars.data}" ../corpus/built/distillation
    deps:
      - data.sha256
      - ../corpus/sentences
      - ../corpus/contrasts
      - ../corpus/complete
      - ../corpus/real
      - ../corpus/multilingual
      - ../corpus/unlabelled
    outputs: [../corpus/built/distillation/gold, ../corpus/built/distillation/text]

  - name: reduce-encoders
    help: Prune the vocabularies of the multilingual encoders.
    script:
      - >-
        python -m scripts reduce-encoder FacebookAI/xlm-roberta-large
        training/encoders/xlm-roberta-large --pieces 62000 --shards ../corpus/built/distillation
      - >-
        python -m scripts reduce-encoder sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
        training/encoders/multilingual-minilm --pieces 62000 --shards ../corpus/built/distillation
    deps: [../corpus/built/distillation/gold]
    outputs: [training/encoders/xlm-roberta-large, training/encoders/multilingual-minilm]

  - name: cpu-default
    help: Train `default` on the labelled sets, calibrate it on dev and store it in int8.
    script:
      - python -m scripts distil configs/default-cpu.cfg training/default
      - python -m scripts bundle "${vars.data}" training/default
    deps: [configs/default-cpu.cfg, ../corpus/built/distillation/gold]
    outputs: [training/default/bundle]

  - name: cpu-fast
    help: Train `fast` on the labelled sets and on the labels of `default`, and store it likewise.
    script:
      - >-
        python -m scripts label "${vars.data}" training/default
        ../corpus/built/distillation "english-00[01]"
      - python -m scripts distil configs/fast-cpu.cfg training/fast
      - python -m scripts bundle "${vars.data}" training/fast
    deps: [configs/fast-cpu.cfg, training/default/bundle]
    outputs: [training/fast/bundle]

  - name: cpu-multilingual
    help: Train `multilingual` on the labelled sets, and store it likewise.
    script:
      - python -m scripts distil configs/multilingual-cpu.cfg training/multilingual
      - python -m scripts bundle "${vars.data}" training/multilingual
    deps: [configs/multilingual-cpu.cfg, training/encoders/multilingual-minilm]
    outputs: [training/multilingual/bundle]

  - name: masked-language
    help: Adapt roberta-large to reviews by masked-language training.
    script:
      - >-
        python -m scripts masked-language FacebookAI/roberta-large ../corpus/built/distillation
        training/encoders/roberta-large-reviews --gpu-id ${vars.gpu}
    deps: [../corpus/built/distillation/text]
    outputs: [training/encoders/roberta-large-reviews]

  - name: teacher
    help: Train the first English teacher.
    script:
      - python -m scripts distil configs/teacher.cfg training/teacher --gpu-id ${vars.gpu}
    deps: [configs/teacher.cfg, ../corpus/built/distillation/gold]
    outputs: [training/teacher/model-last]

  - name: teacher-adapted
    help: Train the second English teacher, from the adapted encoder.
    script:
      - >-
        python -m scripts distil configs/teacher.cfg training/teacher-adapted --gpu-id ${vars.gpu}
        --paths.encoder training/encoders/roberta-large-reviews --system.seed 1
    deps:
      - configs/teacher.cfg
      - ../corpus/built/distillation/gold
      - training/encoders/roberta-large-reviews
    outputs: [training/teacher-adapted/model-last]

  - name: multilingual-teacher
    help: Train the teacher of the other languages.
    script:
      - >-
        python -m scripts distil configs/multilingual-teacher.cfg training/multilingual-teacher
        --gpu-id ${vars.gpu}
    deps:
      - configs/multilingual-teacher.cfg
      - ../corpus/built/distillation/gold
      - training/encoders/xlm-roberta-large
    outputs: [training/multilingual-teacher/model-last]

  - name: label
    help: Let the teachers label the students' text, shard by shard.
    script:
      - >-
        python -m scripts label "${vars.data}" training/teacher
        ../corpus/built/distillation "english-*[02468]" --gpu-id ${vars.gpu}
      - >-
        python -m scripts label "${vars.data}" training/teacher-adapted
        ../corpus/built/distillation "english-*[13579]" --gpu-id ${vars.gpu}
      - >-
        python -m scripts label "${vars.data}" training/multilingual-teacher
        ../corpus/built/distillation "foreign-*" --gpu-id ${vars.gpu}
    deps:
      - ../corpus/built/distillation/text
      - training/teacher/model-last
      - training/teacher-adapted/model-last
      - training/multilingual-teacher/model-last
    outputs: [../corpus/built/distillation/soft]

  - name: distil-default
    help: Train `default` on the teachers' labels, calibrate it on dev and store it in int8.
    script:
      - python -m scripts distil configs/default.cfg training/default --gpu-id ${vars.gpu}
      - python -m scripts bundle "${vars.data}" training/default --gpu-id ${vars.gpu}
    deps: [configs/default.cfg, ../corpus/built/distillation/soft]
    outputs: [training/default/bundle]

  - name: distil-fast
    help: Train `fast` on the teachers' labels, calibrate it on dev and store it in int8.
    script:
      - python -m scripts distil configs/fast.cfg training/fast --gpu-id ${vars.gpu}
      - python -m scripts bundle "${vars.data}" training/fast --gpu-id ${vars.gpu}
    deps: [configs/fast.cfg, ../corpus/built/distillation/soft]
    outputs: [training/fast/bundle]

  - name: distil-multilingual
    help: Train `multilingual` on the teachers' labels, calibrate it on dev and store it in int8.
    script:
      - python -m scripts distil configs/multilingual.cfg training/multilingual --gpu-id ${vars.gpu}
      - python -m scripts bundle "${vars.data}" training/multilingual --gpu-id ${vars.gpu}
    deps: [configs/multilingual.cfg, ../corpus/built/distillation/soft]
    outputs: [training/multilingual/bundle]

  - name: package-data
    help: Rebuild the package's word lists and sample sentences.
    script:
      - python -m scripts package-data "${vars.data}" training/package-data
    deps: [data.sha256, ../corpus/sentences, ../corpus/multilingual]
    outputs: [training/package-data/inference, training/package-data/tuning]

  - name: word-vectors
    help: Rebuild the word vectors that topics are computed from.
    script:
      - >-
        python -m scripts word-vectors "${vars.data}"
        training/package-data/pretrained/words/vectors.safetensors
    deps: [data.sha256, ../corpus/topics]
    outputs: [training/package-data/pretrained]

  - name: score
    help: Measure the model card's figures on the installed weights.
    script:
      - python -m scripts score "${vars.data}" --only "${vars.only}" --gpu-id ${vars.gpu}
    no_skip: true

  - name: routing
    help: Count which model `analyze` selects for texts of known languages.
    script:
      - python -m scripts routing "${vars.data}"
    no_skip: true

  - name: public-word2vec
    help: Train the word vectors that the benchmark runs share.
    script:
      - >-
        python -m scripts word2vec "${vars.data}" laptop14 public
        training/word2vec-public.bin
    deps: [data.sha256]
    outputs: [training/word2vec-public.bin]

  - name: recipe-search
    help: Compare training recipes on dev. Does the runs that results/search.json lacks.
    script:
      - >-
        python -m scripts experiment "${vars.data}" --search --only "${vars.only}"
        --gpu-id ${vars.gpu} --processes ${vars.processes}
    no_skip: true

  - name: experiments
    help: Train and score on test. Does the runs that results/experiments.json lacks.
    script:
      - >-
        python -m scripts experiment "${vars.data}" --only "${vars.only}"
        --gpu-id ${vars.gpu} --processes ${vars.processes}
    no_skip: true

  - name: training-cost
    help: Time a training step through spaCy and in plain PyTorch.
    script:
      - python -m scripts training-cost "${vars.data}"
    deps: [training/word2vec-public.bin]
    no_skip: true

  - name: adaptation
    help: Fine-tune on new domains. Does the runs that results/adaptation.json lacks.
    script:
      - >-
        python -m scripts adapt "${vars.data}" --only "${vars.only}"
        --gpu-id ${vars.gpu} --processes ${vars.processes}
    no_skip: true

  - name: cpu-speed
    help: Measure the speed and memory of the bundled models through each interface.
    script:
      - python -m scripts speed "${vars.data}" --only "${vars.only}"
    no_skip: true

  - name: peer-speed
    help: Train spaCy's CNN spancat and SetFit, and measure their speed and F1.
    script:
      - python -m scripts speed "${vars.data}" --only "spancat setfit"
    no_skip: true

  - name: gpu-speed
    help: Measure the bundled models on the GPU that vars.gpu names.
    script:
      - python -m scripts speed "${vars.data}" --only gpu --gpu-id ${vars.gpu}
    no_skip: true

  - name: topics
    help: Score the topics of `default` against ROAST's categories.
    script:
      - python -m scripts topics "${vars.data}"
    no_skip: true

  - name: report-speed
    help: Measure the time to write and open a large report. Needs Chromium.
    script:
      - python -m scripts report "${vars.data}"
    no_skip: true

  - name: screenshot
    help: Write the docs' image of a report. Needs Chromium.
    script:
      - python -m scripts screenshot
    no_skip: true

  - name: tables
    help: Write the docs' tables and plot from results/.
    script:
      - python -m scripts tables
    deps: [results]
