# The hybrid CNN on Bach, Haydn and Beethoven
extends: composer_paper
train_on: {composer: [Bach, Haydn, Beethoven]}
