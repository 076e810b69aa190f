# The poster's voice CNN on its own corpus
extends: composer_paper
classifier: voice_cnn
