# The most accurate blend detector
extends: blend_svm
classifier:
  name: consensus
  classifiers: [boosted_trees, perceptron]
