format: jb-book
root: index
parts:
  - caption: The paper, reproduced
    chapters:
      - file: architectures
      - file: relu
      - file: softsign
      - file: signrelu
      - file: accuracy
  - caption: The claims, tested
    chapters:
      - file: full_length
      - file: convergence
      - file: parameter
      - file: dead_units
      - file: mean_shift
      - file: sparsity
      - file: depth
      - file: saturation
      - file: faults
      - file: tanh
      - file: mathematics
  - caption: Beyond the paper
    chapters:
      - file: learning_rate
      - file: rivals
      - file: carry_over
      - file: leaderboard
      - file: neurons
      - file: try_it
  - caption: Methods
    chapters:
      - file: methods
      - file: baseline
      - file: precision
      - file: speed
      - file: references
  - caption: Manual
    chapters:
      - file: manual/install
      - file: manual/rerun
      - file: manual/your-activation
      - file: manual/your-data
      - file: manual/clusters
      - file: manual/runs
      - file: manual/check
      - file: manual/reference
      - file: manual/contributing
