# loopscope itself says what may come next; cli/command_line/completion.hpp describes its answer.
# shellcheck shell=bash disable=SC2034  # _init_completion sets prev as well

# bash also splits words at = and :, so its index of a word can be higher than ours.
_loopscope_bash_index() {
  local wanted seen='' index=0
  printf -v wanted %s "$@"
  while ((${#seen} < ${#wanted} && index < COMP_CWORD)); do seen+=${COMP_WORDS[index++]}; done
  echo "$index"
}

_loopscope() {
  local cur prev words cword answer
  _init_completion -n =: || return
  mapfile -t answer < <("${words[0]/#\~\//$HOME/}" __complete "${words[@]:1:cword-1}" "$cur" 2>/dev/null)
  [[ $cur != --*=* ]] || cur=${cur#*=}
  case ${answer[0]-} in
    files) _filedir ;;
    folders) _filedir -d ;;
    command*) _command_offset "$(_loopscope_bash_index "${words[@]:0:${answer[0]#* }+1}")" ;;
    words)
      answer=("${answer[@]:1}")
      COMPREPLY=("${answer[@]%%$'\t'*}")
      ;;
  esac
}

complete -F _loopscope loopscope
