# What every chart shares: size, colours and captions. results/plot/chart.c defines the variables used
# here, then for each panel its own, followed by panel.gp and the template of the chart's shape.
# Lengths are in pixels.

character = 7.6
left = in_rows ? 40 + tick_characters * character : 58 + y_characters * 9
right = key_characters ? 85 + key_characters * character : 45
top = subheading ne "" ? 78 : heading ne "" ? 58 : 16
slanted = !in_rows && ticks * (tick_characters + 1) * character > 760
bottom = (as_svg ? 104 : 92) + (slanted ? tick_characters * character * 0.5 : 0) + (omission eq "" ? 0 : 16)
if (footer eq "" && omission eq "") { bottom = bottom - 30 }
gap = 22
if (!panel_height) { panel_height = in_rows ? 30 * ticks + 10 : panels == 1 ? 420 : 250 }
if (panel_height < 22 * key_entries) { panel_height = 22 * key_entries }
width = left + right + (in_rows ? 560 : 760)
if (width < 960) { width = 960 }
height = top + bottom + panels * panel_height + (panels - 1) * gap
across(x) = 1.0 * x / width
down(y) = 1 - 1.0 * y / height

# SVG's sizes are pixels, and cairo's are points.
face(pixels) = sprintf("%s,%g", as_svg ? "sans-serif" : "Sans", as_svg ? pixels : pixels * 0.75)
if (as_svg) {
    set terminal svg size int(width), int(height) dynamic noenhanced font face(14) background "white"
} else {
    set terminal pngcairo size int(width), int(height) noenhanced font face(14) background "white"
}

# Okabe and Ito's colours, which most colour-blind readers can tell apart, and two more.
array line_colours[8] = [0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x333333, 0x882255]
line_colour(i) = line_colours[(colour[i] - 1) % 8 + 1]
line_dashes(i) = (colour[i] - 1) / 8 + 1
array point_shapes[5] = [7, 5, 9, 13, 11]
point_shape(i) = point_shapes[(colour[i] - 1) % 5 + 1]
# CPU, run queue, other waits, then the waits that are named.
array fill_colours[10] = [0x4d9f6c, 0xb5dcb0, 0xbbbbbb, 0xd55e00, 0x0072b2, 0xe69f00, 0xcc79a7, \
                          0x56b4e9, 0x882255, 0xf0e442]
fill_colour(i) = fill_colours[colour[i] + 3]

set border 3 linecolor rgb "#666666"
set tics nomirror out scale 0.6, 0.3 textcolor rgb "#333333"
set style line 100 linecolor rgb "#e2e2e2" linewidth 1
set grid back linestyle 100
set errorbars 1.5
# Gnuplot blanks a disc round each error bar's middle, and takes 0 for its usual size.
set pointintervalbox 0.001
set lmargin at screen across(left)
set rmargin at screen 1 - across(right)

set label 1 heading at screen across(20), down(26) font face(20)
set label 2 subheading at screen across(20), down(51) textcolor rgb "#444444"
set label 3 footer at screen across(20), down(height - 14) font face(12) textcolor rgb "#666666"
set label 4 omission at screen across(20), down(height - 31) font face(12) textcolor rgb "#aa3300"
set key at screen 1 - across(right - 12), down(top) left top Left reverse samplen 2 spacing 1.3
if (!key_characters) { unset key }

set multiplot
