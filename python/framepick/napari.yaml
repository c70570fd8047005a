name: framepick
display_name: framepick
categories: [IO]
contributions:
  commands:
    - id: framepick.get_reader
      title: Open videos with framepick
      python_name: framepick.napari:get_reader
  readers:
    - command: framepick.get_reader
      accepts_directories: true
      filename_patterns:
        [
          "*.264", "*.265", "*.3g2", "*.3gp", "*.asf", "*.avi", "*.divx", "*.dv", "*.f4v", "*.flv",
          "*.h264", "*.h265", "*.hevc", "*.ivf", "*.m1v", "*.m2t", "*.m2ts", "*.m2v", "*.m4v",
          "*.mjpeg", "*.mjpg", "*.mkv", "*.mov", "*.mp4", "*.mpeg", "*.mpg", "*.mts", "*.mxf",
          "*.nut", "*.obu", "*.ogv", "*.qt", "*.ts", "*.vob", "*.webm", "*.wmv", "*.y4m",
        ]
