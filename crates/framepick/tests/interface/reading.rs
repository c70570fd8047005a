use framepick::{
    Dtype, ErrorKind, Layout, OnDamage, Options, Output, Sample, Selection, Size, bf16, f16,
};

use crate::support::*;

#[test]
fn every_way_of_reading_gives_the_serial_decodes_bytes() {
    let (video, selection) = (open(&MKV), Selection::from([47, 3, 21, 3]));
    let output = Output::new().size(Size::ShortSide(8)).layout(Layout::Nchw);
    let serial = video.serial(&selection, &output).unwrap();
    assert_eq!(serial.array.shape, [4, 3, 8, 16]);
    for threads in [1, 3] {
        let video = video.with_threads(threads);
        assert_eq!(*video.read(&selection, &output).unwrap().data, *serial.data);
        let mut memory = vec![0; serial.data.len()];
        video.read_into(&selection, &output, &mut memory).unwrap();
        assert_eq!(memory, *serial.data);
        let each = video.iter(&selection, &output).unwrap();
        let each: Vec<_> = each.flat_map(|one| one.unwrap().data.to_vec()).collect();
        assert_eq!(each, *serial.data);
        assert_eq!(*video.frame(21, &output).unwrap().data, *serial.frame(2));
    }
    let too_small = video.read_into(&selection, &output, &mut [0; 3]);
    assert_eq!(kind(too_small), ErrorKind::InvalidArgument);
    assert_eq!(numbers(Ok(serial)), [47, 3, 21, 3]);
}

#[test]
fn frames_that_are_not_apart_cannot_be_iterated() {
    let output = Output::new().layout(Layout::Cnhw);
    let each = open(&MP4).iter([0], &output);
    assert_eq!(kind(each.map(drop)), ErrorKind::InvalidArgument);
}

#[test]
fn values_come_in_their_own_type() {
    let video = open(&MP4);
    let read = |dtype| video.read([49], &Output::new().dtype(dtype)).unwrap();
    let float = read(Dtype::F32).values::<f32>().unwrap()[0];
    assert_eq!(
        f32::from(read(Dtype::U8).values::<u8>().unwrap()[0]) / 255.0,
        float
    );
    assert_eq!(
        read(Dtype::F16).values::<f16>().unwrap()[0],
        f16::from_f32(float)
    );
    assert_eq!(
        read(Dtype::Bf16).values::<bf16>().unwrap()[0],
        bf16::from_f32(float)
    );
    assert_eq!(
        kind(read(Dtype::F16).values::<u16>()),
        ErrorKind::InvalidArgument
    );
    #[cfg(feature = "ndarray")]
    assert_eq!(
        read(Dtype::F32).view::<f32>().unwrap()[[0, 15, 31, 2]],
        float
    );
}

#[test]
fn a_plan_foretells_the_work() {
    let (video, selection) = (open(&MP4), Selection::from(Sample::count(4)));
    let plan = video.plan(&selection).unwrap();
    let work = video
        .read(&selection, &Output::default())
        .unwrap()
        .info
        .stats;
    assert_eq!(work.pictures_decoded, plan.pictures);
    assert!(plan.pictures < plan.serial_pictures);
    #[cfg(feature = "host")]
    {
        let runs = framepick::host::run_costs(&video, &[9, 2, 20].into()).unwrap();
        assert!(matches!(runs[..], [(2, long), (20, short)] if long > short));
    }
    assert_eq!(video.verify().unwrap().mismatches, [0; 0]);
}

#[test]
fn threads_share_a_video() {
    let video = open(&MP4);
    std::thread::scope(|scope| {
        for first in 0..4 {
            let video = &video;
            scope.spawn(move || {
                for number in (first..50).step_by(4) {
                    let frame = video.frame(number, &Output::default());
                    assert_eq!(numbers(frame), [number]);
                }
            });
        }
    });
}

#[test]
fn a_frame_without_a_picture_fails_alone_or_is_replaced() {
    let mut bytes = encoded("a.mov", 0..6, "-c:v mjpeg -q:v 1");
    let starts = |at: &usize| bytes[*at..].starts_with(&[0xff, 0xd8, 0xff]);
    let jpegs: Vec<_> = (0..bytes.len()).filter(starts).collect();
    bytes[jpegs[3]..jpegs[4]].fill(0);
    let (all, output) = (Selection::from(..), Output::default());
    let each = open(&bytes).iter(&all, &output).unwrap();
    let kinds: Vec<_> = each.map(|one| Some(one.err()?.kind())).collect();
    assert_eq!(
        kinds,
        [None, None, None, Some(ErrorKind::DamagedFrame), None, None]
    );
    let lenient = open_with(&bytes, Options::new().on_damage(OnDamage::Nearest));
    let info = lenient.unwrap().read(&all, &output).unwrap().info;
    assert_eq!(info.indices, [0, 1, 2, 2, 4, 5]);
    assert_eq!(info.damaged, [false, false, false, true, false, false]);
}
