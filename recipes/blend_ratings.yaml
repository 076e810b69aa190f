# The 0 to 5 rating of blend, as an ordered scale
# Of mirplug's data sets, only the synthetic one has ratings.
extends: blend_svm
task: blend_ratings
classifier:
  name: ordinal
  classifier: {name: svm, landmarks: 400, balance: 0}
