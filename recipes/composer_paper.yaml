# The poster's hybrid CNN on its own corpus
extends: composer_hybrid
dataset: kernscores
sections: [poster_comparison]
evaluation: {fold_column: fold_by_score}
