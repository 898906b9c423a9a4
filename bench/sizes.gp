# Plots the times that scripts/benchmark left in a folder:
#     gnuplot -c bench/sizes.gp build/benchmark >docs/sizes.svg
set terminal svg size 900,360 font "sans-serif,13" background "white"
set multiplot layout 1,2
set logscale xy
set grid
set key top left reverse Left
set ylabel "seconds"
set format y "%g"
set style line 1 linecolor "#0060ad" linewidth 2 pointtype 7 pointsize 0.6
set style line 2 linecolor "#c04000" linewidth 2 pointtype 5 pointsize 0.6
set style line 3 linecolor "#707070" dashtype 2

set title "bubbles: set-up plus solve"
set xlabel "unknowns"
set format x "10^{%T}"
plot ARG1."/sparse.txt" using 1:2 with linespoints linestyle 1 title "Hoist", \
     "" using 1:3 with lines linestyle 3 title "floor (a model)"

set title "All eigenpairs"
set xlabel "order"
set format x "%g"
set xtics 1024, 4
plot ARG1."/eigen.txt" using 1:2 with linespoints linestyle 1 title "Hoist", \
     "" using 1:4 with linespoints linestyle 2 title "cuSOLVER", \
     "" using 1:3 with lines linestyle 3 title "floor (a model)"
