# Words that readers search for, and where each should lead.
# Under a page, a place is a section's id, as in its address. Text after the id picks one line.
index:
  starting-weights: vanishing gradient, exploding gradient
  which-rule-to-use: choose, best, recommended, which initializer, default, ReLU, standardize inputs
  how-to-read-this-book: install, download, notebook, Jupyter, prerequisites
network:
  the-backward-pass: backpropagation, backprop, chain rule
  is-it-right: gradient check, finite differences
  why-equal-weights-fail: symmetry breaking, all zeros, constant, same weights, identical neurons
saturation:
  saturation: sigmoid, logistic, saturated neurons
xavier:
  xavier-s-rule: Xavier, Glorot, Bengio, tanh, derivation, proof
  the-forward-pass: LeCun, fan-in
  the-backward-pass: vanishing gradient, exploding gradient, fan-out
  the-conflict-and-the-compromise: Xavier Glorot formula, uniform, normalized, fan_avg
he:
  he-s-rule: He, Kaiming, MSRA, ReLU, rectifier, derivation, proof
  the-rule: He Kaiming formula, leaky ReLU, negative slope, normal, uniform
  why-either-fan-is-enough: mode, fan_in, fan_out
  fans-of-a-convolution: CNN, convnet, conv2d, kernel, filter, receptive field
he-training:
  when-channels-die: dying ReLU, dead neurons
  letting-the-slope-be-learned: PReLU, parametric ReLU
xor:
  dead-units: dying ReLU, dead ReLU neurons
residual:
  skip-connections-and-batch-norm: ResNet, residual, shortcut, batch norm
  three-ways-to-stop-the-doubling: Fixup, SkipInit, ReZero, LayerScale
  why-zeros-are-good-here: zero gamma, zero_init_residual
any-activation:
  the-gain: gain, calculate_gain, nonlinearity, custom activation, ELU, SELU
  without-biases-gelu-and-silu-drift: GELU, SiLU, Swish
  the-critical-line: edge of chaos, mean field, criticality, signal propagation
finite-width:
  one-network-not-the-average: finite width, random seed, variance between runs
  orthogonal-weights: orthogonal, dynamical isometry
  measure-then-rescale: LSUV, data-dependent, layer-sequential unit variance
transformers:
  transformers: Transformer, LLM, GPT, BERT, language model
  why-the-scores-are-divided: attention, scaled dot product, softmax, sqrt d
  tokens-grow-alike: rank collapse, oversmoothing
  what-warm-up-cures: learning rate warm-up, pre-norm, post-norm, layer norm
  tied-embeddings-and-the-first-loss: embedding, weight tying, sharing
width:
  a-rate-for-each-layer: muP, maximal update parametrization
  the-best-rate-stays-put: muTransfer, hyperparameter transfer, learning rate
  lazy-and-rich: NTK, neural tangent kernel, feature learning
  check-your-own-model: coord check, coordinate check
fine-tuning:
  the-output-bias: bias, final layer, class imbalance, prior
  a-new-head: transfer learning, fine-tuning, pretrained, classifier
  adapters-one-random-factor-one-zero: LoRA, PEFT, low-rank adaptation
  a-gate-s-bias: LSTM, GRU, RNN, recurrent, forget gate, chrono
your-network:
  what-the-frameworks-do: PyTorch, Keras, TensorFlow, JAX, Flax, sklearn, default
  what-the-frameworks-do kaiming_normal_: nn.init.kaiming_normal_
  what-the-frameworks-do a=0.25: leaky ReLU in PyTorch
  what-the-frameworks-do VarianceScaling: leaky ReLU in Keras or TensorFlow
  what-the-frameworks-do variance_scaling: leaky ReLU in Flax or JAX
  pytorch-s-default-is-not-he-s-rule: PyTorch nn.Linear default, reset_parameters
  is-my-model-healthy: NaN loss, inf, diverges, debug, diagnose, not learning, stuck, not converging
summary:
  the-book-on-one-page: summary, cheat sheet, quick reference
