# Josquin's doubtful works against the secure
extends: composer_best
dataset: kernscores
train_on:
  # The Josquin Research Project's levels run from 1 (secure) to 6 (very doubtful).
  - {composer: Josquin, attribution_level: [1, 2]}
  - composer: [Busnois, Compere, Du Fay, Japart, Martini, Ockeghem, Orto, de la Rue]
    attribution_level: null
predict_on: {composer: Josquin, attribution_level: [3, 4, 5, 6]}
