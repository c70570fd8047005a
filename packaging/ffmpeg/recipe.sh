# What goes into the wheel's FFmpeg. A change to any file in this folder makes a new build.
# shellcheck shell=bash disable=SC2034

FFMPEG_VERSION=9.0.2
FFMPEG_URL=https://ffmpeg.org/releases/ffmpeg-$FFMPEG_VERSION.tar.xz
FFMPEG_SHA256=8c3850283eb25fa026482078a04051e0be17347b09ef81a0849bec15a96e002e

DAV1D_VERSION=1.5.4
DAV1D_URL=https://downloads.videolan.org/pub/videolan/dav1d/$DAV1D_VERSION/dav1d-$DAV1D_VERSION.tar.xz
DAV1D_SHA256=686616b7c69eb88d44459391ab25cac13b6647a3b288835c5784e71c1514a5c5

# The libz-sys crate carries zlib's sources, and cargo is at hand on every platform.
ZLIB_CRATE_VERSION=1.1.33
ZLIB_SHA256=fee3f59f4321dab0c78d828942e7aa09d0bd8ad6e78a501977e6bf3d02938045

DECODERS=(
    # Delivery. FFmpeg's own av1 decoder needs hardware.
    h264 hevc vvc libdav1d vp8 vp9 mpeg1video mpeg2video mpegvideo mpeg4 theora vc1 cavs dirac
    # Editing, broadcast and preservation.
    aic apv avrn avrp avui bitpacked cfhd cllc dnxhd dvvideo dxv ffv1 ffvhuff hap hq_hqa hqx
    huffyuv hymt jpeg2000 lagarith m101 magicyuv media100 notchlc pixlet prores prores_raw
    r10k r210 sheervideo speedhq utvideo v210 v210x vmix ylc
    # Laboratory, machine-vision and surveillance cameras.
    rawvideo mjpeg mjpegb jpegls mxpeg smvjpeg sp5x amv agm imm4 imm5 lead cpia cyuv frwu
    y41p yuv4 zero12v targa_y216 loco vble zlib mszh mvha mvdv mv30
    # Pictures stored as the frames of a movie.
    apng bmp dpx exr fits gif pam pbm pgm pgmyuv png ppm qoi sgi targa tiff webp webp_anim
    # Screen recordings.
    cscd dxtory fic flashsv flashsv2 fmvc fraps g2m lscr msa1 mscc mss1 mss2 mts2 mwsc rasc rscc
    scpr screenpresso srgc tdsc tscc tscc2 vmnc wcmv zerocodec zmbv
    # Older files.
    aasc asv1 asv2 bink cinepak clearvideo cljr eightbps flic flv h261 h263 h263i h263p
    indeo2 indeo3 indeo4 indeo5 msmpeg4v1 msmpeg4v2 msmpeg4v3 msrle msvideo1 nuv qdraw qtrle
    roq rpza rv10 rv20 rv30 rv40 rv60 smacker smc snow svq1 svq3 truemotion1 truemotion2
    truemotion2rt ulti vp3 vp4 vp5 vp6 vp6a vp6f vp7 wmv1 wmv2 wmv3 xl
    # Sound.
    aac aac_latm ac3 alac eac3 flac mp1float mp2 mp2float mp3float nellymoser opus s302m vorbis
    'pcm_*' dca mlp truehd wavpack wmalossless wmapro wmav1 wmav2
    # The sound of telephones, voice recorders and cameras.
    amrnb amrwb g723_1 g729 gsm gsm_ms ilbc qcelp speex
    adpcm_g722 adpcm_g726 adpcm_g726le adpcm_ima_amv adpcm_ima_dk3 adpcm_ima_dk4 adpcm_ima_oki
    adpcm_ima_qt adpcm_ima_smjpeg adpcm_ima_wav adpcm_ms adpcm_swf adpcm_yamaha
)

# Nothing here opens a second file.
DEMUXERS=(
    asf avi bink dv flic flv gxf ivf live_flv lxf matroska mov mpegps mpegts mxf nsv nut nuv ogg
    rm roq smacker smjpeg swf wtv yuv4mpegpipe
    # Cameras and recorders.
    cine dhav fits hxvs ifv ingenient iv8 mpjpeg mxg nc ser
    # Bare streams.
    apv av1 cavsvideo dirac dnxhd h261 h263 h264 hevc m4v mjpeg mjpeg_2000 mpegvideo obu vc1 vc1t vvc
    # Animations and concatenated pictures.
    apng gif webp_anim image_bmp_pipe image_dpx_pipe image_exr_pipe image_gif_pipe image_j2k_pipe
    image_jpeg_pipe image_jpegls_pipe image_pam_pipe image_pbm_pipe image_pgm_pipe image_png_pipe
    image_ppm_pipe image_qoi_pipe image_tiff_pipe image_webp_pipe
    # Sound files. Some also identify the sound tracks of MPEG streams.
    aac ac3 aiff amr amrnb amrwb au caf dts dtshd eac3 flac g722 g726 g726le gsm loas mlp mp3 truehd
    w64 wav wv
)

# Decoders bring the filters that they need. Probing needs the first of these.
BITSTREAM_FILTERS=(
    extract_extradata h264_mp4toannexb hevc_mp4toannexb vvc_mp4toannexb mpeg4_unpack_bframes null
)

# The parts of FFmpeg that the training videos exercise. A profile would tell the compiler that all
# the rest never runs.
PROFILED=(
    libavcodec/h264_{cabac,cavlc,direct,loopfilter,mb,slice}.o
    libavcodec/hevc/{cabac,filter,hevcdec,mvs,pred}.o
    libavcodec/vp9{,block,lpf,mvs,recon}.o
)

# zig reads -O3 as -O2, and keeps frame pointers unless told.
OPTIMISATION='-Xclang -O3 -fomit-frame-pointer -ffunction-sections -fdata-sections'

commas() { local IFS=,; echo "$*"; }

# Each function runs in its unpacked source. build.sh sets $prefix, $arch, $system and $jobs, and
# puts the target's compiler and archiver on the path as target-cc and target-ar.
build_zlib() {
    cd src/zlib || return
    for name in adler32 compress crc32 deflate inffast inflate inftrees trees uncompr zutil; do
        target-cc -fPIC -fvisibility=hidden -c $name.c -o $name.o
    done
    target-ar rcs "$prefix/lib/libz.a" ./*.o
    cp zconf.h zlib.h "$prefix/include"
}

# Usage: build_dav1d [COMPILER_FLAGS]
build_dav1d() {
    cat >cross.ini <<-END
	[binaries]
	c = ['sh', '$(command -v target-cc)']
	ar = ['sh', '$(command -v target-ar)']
	[host_machine]
	system = '${system/macos/darwin}'
	cpu_family = '$arch'
	cpu = '$arch'
	endian = 'little'
	END
    local again=
    [ -d build ] && again=--reconfigure
    meson setup $again build --cross-file cross.ini --prefix="$prefix" --libdir=lib \
        --buildtype=release --default-library=static -Db_staticpic=true -Denable_asm=true \
        -Denable_tools=false -Denable_tests=false -Dc_args="$OPTIMISATION ${1-}"
    ninja -C build -j "$jobs" install
}

# Usage: build_ffmpeg [COMPILER_FLAGS], which are for the files in PROFILED.
build_ffmpeg() {
    [ -e config.h ] || configure_ffmpeg
    rm -f "${PROFILED[@]}"
    make -j "$jobs" ECFLAGS="${1-}" "${PROFILED[@]}"
    make -j "$jobs" install-libs install-headers
}

configure_ffmpeg() {
    local os=${system/macos/darwin} threads=pthreads
    [ "$system" = windows ] && os=mingw32 threads=w32threads
    # zig's linker refuses these flags for Windows and macOS, which only configure's own tests use.
    sed -i -E 's/-Wl,(--pic-executable,-e,_?mainCRTStartup|-dynamic,-search_paths_first)/-g0/' configure
    # configure reads from an object file how symbols are spelled, and GNU's nm cannot read a Mac's.
    local nm=nm
    [ "$system" = macos ] && nm=$(command -v llvm-nm || echo nm)
    # iconv only spells the names of broadcast channels, and takes a lock that a fork can copy held.
    PKG_CONFIG_LIBDIR="$prefix/lib/pkgconfig" PKG_CONFIG_PATH='' ./configure --prefix="$prefix" \
        --enable-cross-compile --arch="$arch" --target-os="$os" --nm="$nm -g" \
        --cc=target-cc --ar=target-ar --ranlib='target-ar s' --disable-stripping \
        --pkg-config-flags=--static --enable-static --disable-shared --enable-pic --disable-debug \
        --extra-cflags="$OPTIMISATION -fvisibility=hidden -I$prefix/include" \
        --extra-ldflags="-L$prefix/lib" \
        --disable-everything --disable-autodetect --disable-network --disable-programs \
        --disable-doc --disable-avdevice --disable-avfilter --disable-iamf --disable-iconv \
        --enable-"$threads" --enable-zlib --enable-libdav1d --enable-parsers \
        --enable-decoder="$(commas "${DECODERS[@]}")" \
        --enable-demuxer="$(commas "${DEMUXERS[@]}")" \
        --enable-bsf="$(commas "${BITSTREAM_FILTERS[@]}")"
    # zig's glibc 2.28 has this obsolete function, but not its header.
    sed -i 's/HAVE_SYSCTL 1/HAVE_SYSCTL 0/' config.h
}
