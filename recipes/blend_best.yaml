# The most accurate blend detector
extends: blend_svm
classifier:
  name: consensus
  classifier: boosted_trees
