static volatile int sink;

void ENTRY(void) { sink++; }
