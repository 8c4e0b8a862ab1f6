# CPack runs this on the staged files. Debian's zsh reads site-functions only under /usr/local.
set(zsh ${CPACK_TEMPORARY_DIRECTORY}/usr/share/zsh)
file(RENAME ${zsh}/site-functions ${zsh}/vendor-completions)
