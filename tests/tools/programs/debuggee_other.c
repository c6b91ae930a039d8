/* Globals of another source file than the one that gdb stops in. */
void set_other(int value);

int other;
static int hidden, table[2];

void set_other(int value)
{
    static int sum;
    sum += value;
    other = table[1] = sum;
    hidden = -value;
}
