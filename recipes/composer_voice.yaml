# The poster's voice CNN
extends: composer_hybrid
classifier: voice_cnn
