# Writes the man page `manual` from what `program` says under --help, so that the two cannot differ.

function(ask_for_help result)
  execute_process(COMMAND ${program} ${ARGN} --help OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\\" "\\e" text "${text}")
  string(REPLACE "-" "\\-" text "${text}")
  string(REGEX REPLACE "\n([.'])" "\n\\\\&\\1" text "${text}")
  set(${result} ".nf\n${text}.fi\n" PARENT_SCOPE)
endfunction()

ask_for_help(overview)
file(WRITE ${manual}
  ".TH SHALE 1\n.SH NAME\nshale \\- a GPU in software\n.SH DESCRIPTION\n${overview}")

string(REGEX MATCH "Commands:(\n  [^\n]+)+" listing "${overview}")
string(REGEX MATCHALL "\n  [a-z]+" commands "${listing}")
list(TRANSFORM commands STRIP)
foreach(command ${commands})
  ask_for_help(help ${command})
  string(TOUPPER ${command} title)
  file(APPEND ${manual} ".SH SHALE ${title}\n${help}")
endforeach()
