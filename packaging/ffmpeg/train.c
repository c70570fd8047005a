/* Usage: train THREADS VIDEO
 * Decodes the first stream of a video and throws the pictures away, to collect a profile. */
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <stdio.h>
#include <stdlib.h>

enum { BUFFER_BYTES = 1 << 16 };

/* These libraries have no protocols, not even for files. */
static int read_file(void *file, uint8_t *into, int size) {
    size_t count = fread(into, 1, size, file);
    return count ? (int)count : AVERROR_EOF;
}

static void check(int status) {
    if (status < 0) {
        fprintf(stderr, "train: %s\n", av_err2str(status));
        exit(1);
    }
}

static void decode(AVCodecContext *decoder, const AVPacket *packet, AVFrame *picture) {
    check(avcodec_send_packet(decoder, packet));
    while (avcodec_receive_frame(decoder, picture) == 0) {
    }
}

int main(int count, char **arguments) {
    FILE *file = count == 3 ? fopen(arguments[2], "rb") : NULL;
    check(file ? 0 : AVERROR(ENOENT));
    AVFormatContext *demuxer = avformat_alloc_context();
    demuxer->pb =
        avio_alloc_context(av_malloc(BUFFER_BYTES), BUFFER_BYTES, 0, file, read_file, NULL, NULL);
    check(avformat_open_input(&demuxer, NULL, NULL, NULL));

    const AVCodecParameters *stream = demuxer->streams[0]->codecpar;
    AVCodecContext *decoder = avcodec_alloc_context3(avcodec_find_decoder(stream->codec_id));
    check(avcodec_parameters_to_context(decoder, stream));
    decoder->thread_count = atoi(arguments[1]);
    check(avcodec_open2(decoder, NULL, NULL));

    AVPacket *packet = av_packet_alloc();
    AVFrame *picture = av_frame_alloc();
    for (; av_read_frame(demuxer, packet) == 0; av_packet_unref(packet)) {
        decode(decoder, packet, picture);
    }
    decode(decoder, NULL, picture);
    avcodec_free_context(&decoder);
    return 0;
}
