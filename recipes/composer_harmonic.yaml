# The poster's harmonic CNN
extends: composer_hybrid
classifier: harmonic_cnn
