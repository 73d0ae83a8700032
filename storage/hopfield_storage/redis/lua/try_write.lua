#!lua
-- Writes nothing, but its first line says that it may. So Redis refuses it whenever it would refuse
-- new data: when it is full, is a replica, or cannot write to its disk.
-- KEYS: any key on the node.
return 1
