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
          "*.263", "*.264", "*.265", "*.266", "*.3g2", "*.3gp", "*.3gpp", "*.asf", "*.av1",
          "*.avc", "*.avi", "*.cine", "*.dav", "*.dif", "*.divx", "*.dv", "*.dvr-ms", "*.f4v",
          "*.flc", "*.fli", "*.flv", "*.gxf", "*.h261", "*.h263", "*.h264", "*.h265", "*.h266",
          "*.hevc", "*.ifv", "*.insv", "*.ismv", "*.ivf", "*.m1v", "*.m2p", "*.m2t", "*.m2ts",
          "*.m2v", "*.m4v", "*.mj2", "*.mjpeg", "*.mjpg", "*.mkv", "*.mod", "*.mov", "*.mp4",
          "*.mpe", "*.mpeg", "*.mpg", "*.mpv", "*.mts", "*.mxf", "*.nsv", "*.nut", "*.nuv",
          "*.obu", "*.ogm", "*.ogv", "*.qt", "*.rm", "*.rmvb", "*.ser", "*.tod", "*.trp", "*.ts",
          "*.vc1", "*.vob", "*.vro", "*.vvc", "*.webm", "*.wmv", "*.wtv", "*.y4m",
        ]
