# A metric against named variants, at x = 0, 1, 2...

set xrange [x_min - 0.6 : x_max + 0.6]
set grid noxtics
column_width = (series == 1 ? 0.5 : 0.8) / series
shift(i) = (i - (series + 1) / 2.0) * column_width
set boxwidth column_width * 0.92 absolute
plot for [i = 1 : series] $marks index i - 1 using ($1 + shift(i)):2 with boxes title name[i] \
         linecolor rgb line_colour(i) fillstyle solid 1.0 / line_dashes(i) noborder, \
     for [i = 1 : series] $bands index i - 1 \
         using ($1 + shift(i)):3:($1 + shift(i) - column_width / 8):($1 + shift(i) + column_width / 8):3:4 \
         with boxxyerror notitle linecolor rgb "#222222" fillstyle transparent solid 0.25 noborder, \
     for [i = 1 : series] $marks index i - 1 using (with_interval($1 + shift(i))):2:3:4 \
         with yerrorbars notitle linecolor rgb "#222222" pointtype -1
