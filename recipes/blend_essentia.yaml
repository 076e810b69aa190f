# The blend SVM on essentia's voice features
extends: blend_svm
featurizers:
  - rms
  - spectral_shape
  - essentia_partials
  - essentia_flux
  - amplitude
  - sounding
  - essentia_pitch
  - essentia_onsets
  - essentia_harmonicity
  - essentia_vibrato
