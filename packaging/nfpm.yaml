# dist.sh sets the variables, and runs nfpm in a folder that holds the sources below.
name: madcap
arch: ${ARCH}
version: ${VERSION}
version_schema: none
release: "1"
section: net
maintainer: ${MAINTAINER}
homepage: https://github.com/madcap/madcap
description: |
  Analyzer for InfiniBand and RoCE management traffic
  madcap reads a capture, or watches an adapter, and says what went wrong
  with connections, RMPP transfers and the subnet, with the frames that
  prove it.
rpm:
  buildhost: localhost
contents:
  - {src: binary, dst: /usr/bin/madcap, file_info: {mode: 0755}}
  - {src: madcap.1.gz, dst: /usr/share/man/man1/madcap.1.gz, file_info: &readable {mode: 0644}}
  - {src: completion.bash, dst: /usr/share/bash-completion/completions/madcap, file_info: *readable}
  - {src: completion.zsh, dst: /usr/share/zsh/vendor-completions/_madcap, file_info: *readable, packager: deb}
  - {src: completion.zsh, dst: /usr/share/zsh/site-functions/_madcap, file_info: *readable, packager: rpm}
  - {src: completion.fish, dst: /usr/share/fish/vendor_completions.d/madcap.fish, file_info: *readable}
  - {src: systemd/madcap.service, dst: /usr/lib/systemd/system/madcap.service, file_info: *readable}
  # Wireshark looks for capture programs in libexec from 4.6 on, and before that beside its libraries.
  - {src: /usr/bin/madcap, dst: /usr/libexec/wireshark/extcap/madcap, type: symlink}
  - {src: /usr/bin/madcap, dst: "/usr/lib/${MULTIARCH}/wireshark/extcap/madcap", type: symlink, expand: true, packager: deb}
  - {src: /usr/bin/madcap, dst: /usr/lib64/wireshark/extcap/madcap, type: symlink, packager: rpm}
  - {dst: /usr/share/madcap, type: dir}
  - {src: prometheus/madcap.rules.yml, dst: /usr/share/madcap/madcap.rules.yml, file_info: *readable}
scripts:
  postinstall: postinstall.sh
  preremove: preremove.sh
