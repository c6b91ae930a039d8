/* Two libraries with much state of their own and no locks. Each rank writes a file here. */
#include <assert.h>
#include <fftw3.h>
#include <hdf5.h>
#include <mpi.h>

int main(int argc, char **argv)
{
    enum { LARGEST = 60 };
    int rank;
    char name[32];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    snprintf(name, sizeof name, "%d.h5", rank);
    hid_t file = H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t scalar = H5Screate(H5S_SCALAR);
    for (int size = 2; size < (argc > 1 ? 3 : LARGEST); size++) {
        fftw_complex data[LARGEST] = {{rank, 0}};
        fftw_plan plan = fftw_plan_dft_1d(size, data, data, FFTW_FORWARD, FFTW_ESTIMATE);
        fftw_execute(plan);
        fftw_destroy_plan(plan);
        fftw_forget_wisdom();

        double stored = -1;
        snprintf(name, sizeof name, "%d", size);
        hid_t set = H5Dcreate2(file, name, H5T_NATIVE_DOUBLE, scalar, 0, 0, 0);
        assert(H5Dwrite(set, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, 0, data[size - 1]) == 0);
        MPI_Barrier(MPI_COMM_WORLD);
        assert(H5Dread(set, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, 0, &stored) == 0);
        assert(stored > rank - 1e-9 && stored < rank + 1e-9 && H5Dclose(set) == 0);
    }
    assert(H5Fclose(file) == 0);
    return MPI_Finalize();
}
