# The best blend model, trained on real music
#
# Downloads twelve annotated symphony movements and renders them. For a better orchestra:
#   --set dataset.font=/usr/share/sounds/sf2/FluidR3_GM.sf2
extends: blend_best
dataset: symphonies
