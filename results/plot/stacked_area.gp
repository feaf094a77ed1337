# Waits over time. The top band is drawn first, so that the key is in the order of the stack, and
# each is filled down to the axis, which leaves no seams between them.

set xrange [0 : x_max > 0 ? x_max : 1]
set grid noxtics
plot for [i = series : 1 : -1] $marks index i - 1 using 1:4 with filledcurves y = 0 title name[i] \
         linecolor rgb fill_colour(i) fillstyle solid 1.0 noborder
