//! All that runs Node: finding it, package scripts, the hosts and what each host version does.
