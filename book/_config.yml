title: SignReLU, tested
author: The SignReLU contributors
copyright: "2027"
only_build_toc_files: true
execute:
  execute_notebooks: "off"  # signrelu book has run them, with Papermill
  stderr_output: remove
html:
  home_page_in_navbar: true
parse:
  myst_enable_extensions: [dollarmath]
sphinx:
  recursive_update: true
  config:
    # Jupyter Book's own list, less what fetches from other hosts or is not used.
    extensions:
      - myst_nb
      - jupyter_book
      - sphinx_book_theme
      - sphinx_comments  # unused, but Jupyter Book always configures it
      - sphinx_copybutton
      - sphinx_external_toc
      - signrelu.publish.mathml
    html_context: {default_mode: auto}
    html_math_renderer: mathml
    html_show_search_summary: false  # it needs fetch, which file:// refuses
    html_copy_source: false
    myst_heading_anchors: 2
    nb_code_prompt_show: Code
    nb_code_prompt_hide: Hide code
    html_theme_options:
      navbar_persistent: []
      use_download_button: false
