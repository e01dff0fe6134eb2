name: signrelu
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11  # unpinned, it takes a Python too new for a recent torch
  - cloudpickle>=3
  - filelock>=3.15
  - ipykernel>=6.29
  - jupyter-book==1.0.4.post1
  - latex2mathml>=3.77
  - loky>=3.5
  - matplotlib-base>=3.9
  - numba>=0.61
  - numpy>=2
  - pandas>=2.2
  - papermill>=2.6
  - pillow>=11
  - platformdirs>=4
  - pooch>=1.8
  - pydantic>=2.9
  - pyyaml>=6
  - scikit-learn>=1.5
  - scipy>=1.13
  - seaborn>=0.13
  - pytorch>=2.11
  - tqdm>=4.66
  - pip
  - pip:
      - --editable .
