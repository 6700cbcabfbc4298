format: jb-book
root: chapters/index
parts:
  - caption: The problem
    numbered: 1
    chapters:
      - file: chapters/network
      - file: chapters/saturation
  - caption: Two rules
    numbered: 1
    chapters:
      - file: chapters/xavier
      - file: chapters/xavier-training
      - file: chapters/he
      - file: chapters/he-training
      - file: chapters/xor
      - file: chapters/residual
  - caption: Beyond
    numbered: 1
    chapters:
      - file: chapters/any-activation
      - file: chapters/finite-width
  - caption: Today's networks
    numbered: 1
    chapters:
      - file: chapters/transformers
      - file: chapters/width
      - file: chapters/fine-tuning
      - file: chapters/your-network
  - caption: Reference
    chapters:
      - file: chapters/summary
      - file: chapters/notation
      - file: chapters/sources
      - file: chapters/teaching
      - file: chapters/library
      - file: chapters/bibliography
