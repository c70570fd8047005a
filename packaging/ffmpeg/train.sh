#!/usr/bin/env bash
# Usage: train.sh PREFIX
# Runs the measuring libraries in PREFIX on a mix of videos, and writes PREFIX/decoders.profdata.
# $LLVM is the prefix of the LLVM that matches the compiler. None of this footage is the benchmark's.
set -euo pipefail
prefix=$1
here=$(cd "$(dirname "$0")" && pwd)
work=$prefix/source/training
mkdir -p "$work"
cd "$work"

samples=/usr/share/doc/opencv-doc/examples/data
# An animated film with a cut, then a photograph that a noisy camera moves over.
pan="scale=1280:-2,zoompan=z=1.2+on/300:x=2*on:y=on:d=30:s=720x528,noise=alls=4:allf=t"
ffmpeg -nostdin -v error -y -ss 3 -t 2 -i "$samples/Megamind.avi" -i "$samples/building.jpg" \
    -filter_complex "[0:v]setsar=1[a];[1:v]$pan,setsar=1,format=yuv420p[b];[a][b]concat" \
    -an -r 24 footage.y4m

x264='-c:v libx264'
x265='-c:v libx265 -x265-params log-level=0'
vp9='-c:v libvpx-vp9 -cpu-used 5 -b:v 0'
# Code that never runs is compiled for size, so the rarer kinds of stream get a few frames each.
few='-ss 1.8 -frames:v 10'
encodes=(
    "$x264 -g 40"
    "$x264 -preset veryfast -crf 28"
    "$x264 -preset veryfast -crf 19 -bf 0"
    "$x264 -preset veryfast -profile:v baseline"
    "$x264 $few -preset veryfast -coder cavlc -direct-pred temporal"
    "$x264 $few -preset veryfast -flags +ildct"
    "$x264 $few -preset veryfast -pix_fmt yuv422p10le -slices 4"
    "$x264 $few -preset veryfast -pix_fmt yuv444p"
    "$x265 -preset faster"
    "$x265 $few -preset medium -crf 20 -pix_fmt yuv420p10le"
    "$x265 $few -preset ultrafast -pix_fmt yuv422p10le"
    "$vp9 -crf 33"
    "$vp9 $few -crf 24 -pix_fmt yuv420p10le"
    "-c:v libsvtav1 -preset 9 -crf 35"
    "-c:v libsvtav1 $few -preset 10 -crf 30 -g 2"
    "-c:v libsvtav1 $few -preset 9 -crf 30 -pix_fmt yuv420p10le"
    "-c:v libaom-av1 -cpu-used 8 -crf 35 -ss 1.2 -frames:v 36"
)

runtime=$(find "$LLVM/lib" -name "libclang_rt.profile-$(uname -m).a")
read -ra flags < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --static --cflags --libs libavformat)
cc -o train "$here/train.c" "${flags[@]}" -u __llvm_profile_runtime "$runtime"

echo "Training the decoders"
for number in "${!encodes[@]}"; do
    read -ra options <<<"${encodes[number]}"
    SVT_LOG=1 ffmpeg -nostdin -v error -y -i footage.y4m "${options[@]}" "$number.mkv"
    for threads in 1 2; do
        LLVM_PROFILE_FILE=$number-$threads.profraw ./train "$threads" "$number.mkv"
    done
done
"$LLVM/bin/llvm-profdata" merge --output="$prefix/decoders.profdata" ./*.profraw
