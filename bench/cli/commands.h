/* The subcommands of `dve`. Each takes its own name as argv[0] and returns the exit status. */
#pragma once

/* Each runs once in a process, and keeps its flags in a static, so that nothing has to free them. */
int command_run(int argc, char **argv);
int command_sim(int argc, char **argv);
int command_gen(int argc, char **argv);
int command_import(int argc, char **argv);
int command_eval(int argc, char **argv);
int command_compare(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_capacity(int argc, char **argv);
int command_calibrate(int argc, char **argv);
int command_paper(int argc, char **argv);
int command_paper_sync(int argc, char **argv);
int command_paper_allocation(int argc, char **argv);
int command_report(int argc, char **argv);
int command_agent(int argc, char **argv);
int command_collect(int argc, char **argv);
