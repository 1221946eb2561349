site_name: Sightlore
site_description: Teach a computer to see something without anyone labelling it.
site_dir: build/site
use_directory_urls: false  # so that the built pages also open straight from disk

theme:
  name: material
  font: false  # the default loads fonts from Google
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: teal}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: teal}
  features: [content.code.copy, navigation.footer, navigation.sections]
extra_css: [style.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

hooks: [scripts/manual/hooks.py]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            members_order: source
            filters: ["!^_"]
            show_root_heading: true
            show_root_full_path: false
            show_if_no_docstring: true
            show_attribute_values: false
            show_bases: false
            show_labels: false
            show_source: false
            separate_signature: true
            show_signature_annotations: true
            line_length: 80

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start:
      - Sightlore: index.md
      - Tutorial: tutorial.md
      - glossary.md
  - Concepts:
      - learning.md
      - sources.md
      - web-sources.md
      - teaching.md
      - boxes.md
      - correcting.md
      - detecting.md
      - video.md
      - actions.md
      - comparing.md
      - evaluating.md
      - exports.md
      - small-models.md
      - scale.md
      - app.md
  - Shapes:
      - fewshot.md
      - fewshot-pages.md
      - fewshot-training.md
      - progress.md
      - folding.md
      - tidying.md
      - tangram.md
  - Reference:
      - commands.md
      - json.md
      - python.md
      - python-reference.md
      - web-api.md
      - files.md
      - settings.md
      - limits.md
  - Background:
      - method.md
      - method-shapes.md
      - benchmarks.md
      - code-map.md
      - writing-the-manual.md
